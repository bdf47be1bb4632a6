/** The page is built from nodes, and strings only ever become text, so no data can turn into markup. */
export type Child = Node | string | false | undefined | readonly Child[];
type Attributes = Readonly<Record<string, string | number | boolean | undefined>>;

function nodesOf(child: Child): (Node | string)[] {
  if (child === false || child === undefined) return [];
  return typeof child === "string" || child instanceof Node ? [child] : child.flatMap(nodesOf);
}

export function fill<E extends Element>(element: E, ...children: Child[]): E {
  element.replaceChildren(...nodesOf(children));
  return element;
}

function initElement<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, children);
}

export const h = <Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] => initElement(document.createElement(tag), attributes, children);

export const svg = (tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement =>
  initElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function button(label: string, onClick: () => void, attributes: Attributes = {}): HTMLButtonElement {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", onClick);
  return element;
}

/** Replaces what a live view shows. The focus and the scrolling stay with the elements of the same id. */
export function redraw(element: Element, ...children: Child[]): void {
  const focused = element.contains(document.activeElement) ? document.activeElement?.id : undefined;
  const scrolled = [...element.querySelectorAll("[id]")].map(({ id, scrollLeft, scrollTop }) => ({
    id,
    scrollLeft,
    scrollTop,
  }));
  fill(element, children);
  for (const { id, scrollLeft, scrollTop } of scrolled) {
    if (scrollLeft > 0 || scrollTop > 0) document.getElementById(id)?.scrollTo(scrollLeft, scrollTop);
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
