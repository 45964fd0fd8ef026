import { Check, ChevronDown, Search, X } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import * as Aria from "react-aria-components";

interface LabelProps {
  label: string;
  description?: ReactNode;
}

function FieldText({ label, description }: LabelProps): ReactElement {
  return (
    <div className="field-text">
      <Aria.Label>{label}</Aria.Label>
      {description && <Aria.Text slot="description">{description}</Aria.Text>}
    </div>
  );
}

/** A row with a label and a control that has its own accessible name. */
export function InlineField({ label, description, children }: LabelProps & { children: ReactNode }): ReactElement {
  return (
    <div className="field field-inline">
      <span className="field-text">
        {label}
        {description && <span slot="description">{description}</span>}
      </span>
      {children}
    </div>
  );
}

type TextFieldProps = LabelProps & Aria.TextFieldProps & { placeholder?: string };

export function TextField({ label, description, placeholder, ...props }: TextFieldProps): ReactElement {
  return (
    <Aria.TextField {...props} className="field">
      <FieldText label={label} description={description} />
      <Aria.Input className="input" placeholder={placeholder} />
    </Aria.TextField>
  );
}

type NumberFieldProps = LabelProps & Aria.NumberFieldProps & { unit?: string };

export function NumberField({ label, description, unit, ...props }: NumberFieldProps): ReactElement {
  return (
    <Aria.NumberField {...props} isWheelDisabled className="field field-inline">
      <FieldText label={label} description={description} />
      <div className="cluster">
        <Aria.Input className="input input-number" />
        {unit && <span className="muted">{unit}</span>}
      </div>
    </Aria.NumberField>
  );
}

type SearchFieldProps = Pick<Aria.SearchFieldProps, "value" | "onChange" | "onKeyDown"> & { label: string };

/** The Find menu item focuses the first search field on the screen. */
export function SearchField({ label, ...props }: SearchFieldProps): ReactElement {
  return (
    <Aria.SearchField {...props} aria-label={label} className="search">
      <Search aria-hidden />
      <Aria.Input className="input" placeholder={label} />
      <Aria.Button>
        <X aria-hidden />
      </Aria.Button>
    </Aria.SearchField>
  );
}

export function Switch({ label, description, ...props }: LabelProps & Aria.SwitchProps): ReactElement {
  return (
    <Aria.Switch {...props} className="field field-inline switch">
      <span className="field-text">
        <span>{label}</span>
        {description && <span slot="description">{description}</span>}
      </span>
      <span className="switch-track" />
    </Aria.Switch>
  );
}

/** A switch whose visible label is elsewhere in its row. */
export function Toggle({ label, ...props }: { label: string } & Aria.SwitchProps): ReactElement {
  return (
    <Aria.Switch {...props} aria-label={label} className="field switch">
      <span className="switch-track" />
    </Aria.Switch>
  );
}

interface ChoiceProps<Value extends string> {
  label: string;
  value: Value;
  options: readonly { value: Value; label: string }[];
  onChange: (value: Value) => void;
}

export function Select<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>): ReactElement {
  return (
    <Aria.Select aria-label={label} value={value} onChange={key => onChange(key as Value)}>
      <Aria.Button className="button button-default select-button">
        <Aria.SelectValue className="truncate">{({ selectedText }) => selectedText}</Aria.SelectValue>
        <ChevronDown aria-hidden />
      </Aria.Button>
      <Aria.Popover className="popover" offset={4}>
        <Aria.ListBox items={options}>
          {option => (
            <Aria.ListBoxItem id={option.value} textValue={option.label} className="option">
              <span className="truncate grow">{option.label}</span>
              <Check aria-hidden />
            </Aria.ListBoxItem>
          )}
        </Aria.ListBox>
      </Aria.Popover>
    </Aria.Select>
  );
}

export function Segmented<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>): ReactElement {
  return (
    <Aria.RadioGroup
      aria-label={label}
      className="segmented"
      orientation="horizontal"
      value={value}
      onChange={selected => onChange(selected as Value)}
    >
      {options.map(option => (
        <Aria.Radio key={option.value} value={option.value} className="segment">
          {option.label}
        </Aria.Radio>
      ))}
    </Aria.RadioGroup>
  );
}
