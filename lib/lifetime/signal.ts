import type { Release } from './scope';

export interface Listenable<T = void> {
  listen(listener: (value: T) => void): Release;
}

/** One typed event. */
export class Signal<T = void> implements Listenable<T> {
  // Replaced, never changed, so that a listener may come or go during an emit.
  private listeners: readonly ((value: T) => void)[] = [];

  listen(listener: (value: T) => void): Release {
    this.listeners = [...this.listeners, listener];
    return () => {
      this.listeners = this.listeners.filter((other) => other !== listener);
    };
  }

  emit(value: T): void {
    for (const listener of this.listeners) {
      try {
        listener(value);
      } catch (error) {
        // Thrown again on its own, so that it is logged and the other listeners still hear.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
