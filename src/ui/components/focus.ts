/** A `ref` for an element that is to be scrolled into sight. */
export function revealOnMount(element: Element | null): void {
  element?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** A `ref` for an input that is to be typed into as soon as it appears. */
export function focusOnMount(input: HTMLInputElement | null): void {
  input?.focus();
  input?.select();
}
