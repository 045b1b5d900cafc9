// Keeps the keyboard's place on the page. The browser forgets it whenever the focused element is moved or removed, which happens
// as the page follows changes.
import { useEffect } from "preact/hooks";

/** Where the focus goes if its element is gone: the first of these that is on the page. */
const FALLBACKS = [".card[aria-pressed=true]", "[type=search]"];

export function useKeptFocus(): void {
  useEffect(() => {
    let focused: HTMLElement | undefined;
    const note = ({ target }: Event): void => void (focused = target as HTMLElement);
    // A click on the background takes the focus away on purpose.
    const forget = (): void => (focused = undefined);
    const observer = new MutationObserver(() => {
      if (!focused || document.activeElement !== document.body) return;
      const fallback = FALLBACKS.map((selector) => document.querySelector<HTMLElement>(selector)).find(Boolean);
      (focused.isConnected ? focused : fallback)?.focus({ preventScroll: true });
    });
    observer.observe(document.body, { childList: true, subtree: true });
    addEventListener("focusin", note);
    addEventListener("pointerdown", forget);
    return () => {
      observer.disconnect();
      removeEventListener("focusin", note);
      removeEventListener("pointerdown", forget);
    };
  }, []);
}
