import type { ReactElement } from "react";
import { Input, Label, TextField } from "react-aria-components";

/** Returns `undefined` unless `text` is an integer of at least `min`. */
export const parseCount = (text: string, min: number): number | undefined =>
  /^\d{1,9}$/.test(text.trim()) && Number(text) >= min ? Number(text) : undefined;

interface Props {
  label: string;
  unit: string;
  placeholder?: string;
  value: string;
  onChange(text: string): void;
}

/** Reports every keystroke, where `NumberField` reports only on Enter or blur, so a preview can update during typing. */
export function CountField({ label, unit, placeholder, value, onChange }: Props): ReactElement {
  return (
    <TextField className="cluster count-field" inputMode="numeric" value={value} onChange={onChange}>
      <Label className="grow">{label}</Label>
      <Input className="input input-number" placeholder={placeholder} />
      <span className="muted">{unit}</span>
    </TextField>
  );
}
