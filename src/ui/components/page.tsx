import type { ComponentChildren, JSX } from "preact";

interface PageProps {
  readonly title: ComponentChildren;
  /** They stand at the end of the title's line. */
  readonly tools?: ComponentChildren;
  readonly children: ComponentChildren;
}

/** A view that scrolls as a document does. */
export const Page = ({ title, tools, children }: PageProps): JSX.Element => (
  <div class="page">
    <div class="toolbar">
      <h1>{title}</h1>
      {tools && <div class="toolbar end">{tools}</div>}
    </div>
    {children}
  </div>
);

/** A box that scrolls, by keyboard too. */
export const Scroller = ({ label, children }: { label: string; children: ComponentChildren }): JSX.Element => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll only what has the focus
  <section class="scroller" aria-label={label} tabIndex={0}>
    {children}
  </section>
);

export const Figures = ({ entries }: { entries: Readonly<Record<string, ComponentChildren>> }): JSX.Element => (
  <dl class="figures">
    {Object.entries(entries).map(([name, value]) => (
      <div key={name}>
        <dt>{name}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);
