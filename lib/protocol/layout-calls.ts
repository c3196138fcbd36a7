import * as z from 'zod/mini';

export const layoutCalls = {
  zoom: z.object({ agent: z.string() }),
};

export interface LayoutResults {
  zoom: null;
}
