import type { CSSProperties, ReactElement } from "react";
import { sumBy } from "../../shared/collections.ts";
import { formatBytes } from "../../shared/format.ts";
import { type Breakdown, BYTE_KINDS, type ByteKind } from "../../shared/sessions.ts";

export interface Share<Key extends string> {
  key: Key;
  label: string;
  bytes: number;
  color: string;
}

interface Props<Key extends string> {
  label: string;
  shares: Share<Key>[];
  selected?: Key;
  /** If set, the segments and legend entries act as a filter. */
  onSelect?: (key: Key | undefined) => void;
}

export const getKindShares = (breakdown: Breakdown): Share<ByteKind>[] =>
  (Object.keys(BYTE_KINDS) as ByteKind[])
    .map(key => ({ key, label: BYTE_KINDS[key], bytes: breakdown[key], color: `var(--kind-${key})` }))
    .filter(share => share.bytes > 0);

/** A stacked bar of `shares`, with a legend. */
export function ShareBar<Key extends string>({ label, shares, selected, onSelect }: Props<Key>): ReactElement {
  const total = sumBy(shares, share => share.bytes);
  const toggleShare = (key: Key): void => onSelect?.(key === selected ? undefined : key);
  const Entry = onSelect ? "button" : "span";
  return (
    <figure className="shares" aria-label={label}>
      {/* The legend is the accessible equivalent. */}
      <div className="share-bar" aria-hidden>
        {shares.map(({ key, label, bytes, color }) => (
          // biome-ignore lint/a11y: see above.
          <span
            key={key}
            title={`${label}: ${formatBytes(bytes)}, ${Math.round((bytes / total) * 100)}%`}
            data-dimmed={(selected !== undefined && key !== selected) || undefined}
            style={{ flexGrow: (bytes / total) * 100, background: color }}
            onClick={() => toggleShare(key)}
          />
        ))}
      </div>
      <div className="legend">
        {shares.map(({ key, label, bytes, color }) => (
          <Entry
            key={key}
            className="legend-entry"
            style={{ "--swatch": color } as CSSProperties}
            {...(onSelect && { type: "button", "aria-pressed": key === selected, onClick: () => toggleShare(key) })}
          >
            <span className="truncate">{label}</span> <span className="muted">{formatBytes(bytes)}</span>
          </Entry>
        ))}
      </div>
    </figure>
  );
}
