import type { ReactElement, ReactNode } from "react";
import { Button } from "../../ui/Button.tsx";
import { Banner } from "../../ui/states.tsx";
import { setWritable, useSource } from "../queries.ts";

export function ReadOnlyBanner({ children }: { children: ReactNode }): ReactElement {
  const { source } = useSource();
  return (
    <Banner tone="warning" actions={<Button onPress={() => setWritable(source.id, true)}>Allow changes</Button>}>
      {children} Allowing changes applies to every thread on this connection, until you turn it off.
    </Banner>
  );
}
