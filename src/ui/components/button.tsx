import type { ComponentProps, JSX } from "preact";
import { Icon, type IconName } from "./icon.tsx";

interface ButtonProps extends Omit<ComponentProps<"button">, "class" | "role"> {
  /** A quiet button has no border until it is pointed at. */
  readonly kind?: "primary" | "quiet";
  readonly icon?: IconName;
  /** The name of a button that shows only its icon. */
  readonly label?: string;
  readonly class?: string;
}

export const Button = ({ kind, icon, label, class: more, children, ...rest }: ButtonProps): JSX.Element => (
  <button type="button" class={[kind, more].join(" ")} aria-label={label} title={label} {...rest}>
    {icon && <Icon name={icon} />}
    {children}
  </button>
);
