// Elements. Text only ever becomes a text node or an attribute, never markup.

export type Child = Node | string | number | false | null | undefined | Child[];
type Props = Record<string, string | number | boolean | undefined | ((event: never) => unknown)>;

/** Spells out the characters that would hide, or reorder their neighbours. Scripts and emoji need the two joiners. */
const visible = (text: string): string =>
  text.replace(/(?![\n\t]|\u200c|\u200d)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => {
    const code = (c.codePointAt(0) ?? 0).toString(16).padStart(4, "0");
    return code.length > 4 ? `\\u{${code}}` : `\\u${code}`;
  });

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefe\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** Right-to-left letters would otherwise draw the numbers that follow them into their order. */
function isolated(text: string, parent: Element): Node | string {
  if (!(parent instanceof HTMLElement) || !RIGHT_TO_LEFT.test(text)) return text;
  return Object.assign(document.createElement("bdi"), { dir: "ltr", textContent: text });
}

export function fill<E extends Element>(element: E, ...children: Child[]): E {
  element.replaceChildren();
  const add = (child: Child): void => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(isolated(visible(String(child)), element));
  };
  add(children);
  return element;
}

function dress<E extends Element>(element: E, props: Props, children: Child[]): E {
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value as EventListener);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, children);
}

export const h = <Tag extends keyof HTMLElementTagNameMap>(tag: Tag, props: Props = {}, ...children: Child[]): HTMLElementTagNameMap[Tag] =>
  dress(document.createElement(tag), props, children);

export const svg = (tag: string, props: Props = {}, ...children: Child[]): SVGElement =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
export const problem = (error: unknown): HTMLElement => h("p", { class: "problem", role: "alert" }, messageOf(error));

/** A place for what takes time. If work is started again, only the latest shows. */
export class Slot {
  readonly element = h("div", { class: "slot" });
  #turn = 0;

  show(work: () => Child | Promise<Child>): HTMLElement {
    const turn = ++this.#turn;
    this.element.ariaBusy = "true";
    void (async () => work())().catch(problem).then((content) => {
      if (turn === this.#turn) fill(this.element, content).ariaBusy = "false";
    });
    return this.element;
  }
}

export const later = (work: () => Child | Promise<Child>): HTMLElement => new Slot().show(work);

/** A button that gives way to what it fetches. */
export function reveal(label: string, work: () => Child | Promise<Child>): HTMLElement {
  const button = h("button", { onclick: () => {
    const shown = later(work);
    button.replaceWith(shown);
    shown.tabIndex = -1;
    shown.focus({ preventScroll: true });
  } }, label);
  return button;
}

export const form = (props: Props, submit: () => unknown, ...children: Child[]): HTMLFormElement =>
  h("form", { ...props, onsubmit: (event: Event) => (event.preventDefault(), submit()) }, children);
