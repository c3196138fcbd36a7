/** What a sender that repeats a hook says of it. */
export interface HookPost {
  id: string;
  isRepeated: boolean;
}

/** `gone` aborts if the sender hangs up before the reply. */
export type HookHandler = (payload: unknown, gone: AbortSignal, post: HookPost | null) => Promise<object> | object;
