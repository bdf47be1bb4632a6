import type { JSX } from "preact";

interface SelectProps<Value> {
  readonly label: string;
  readonly value: Value;
  /** Each value with its text. */
  readonly options: readonly (readonly [Value, string])[];
  readonly disabled?: boolean;
  onChange(value: NoInfer<Value>): void;
}

export const Select = <Value extends string | number>({
  label,
  value,
  options,
  disabled,
  onChange,
}: SelectProps<Value>): JSX.Element => (
  <label class="select">
    <span>{label}</span>
    <select
      aria-label={label}
      value={value}
      disabled={disabled}
      onChange={({ currentTarget }) => onChange(options[currentTarget.selectedIndex]?.[0] ?? value)}
    >
      {options.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  </label>
);
