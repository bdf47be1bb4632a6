import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../components/button.tsx";
import { lookups } from "../user.ts";

interface CancelProps {
  readonly queryId: string;
  readonly class?: string;
  onCanceled(): void;
}

export function CancelButton({ queryId, class: size, onCanceled }: CancelProps): JSX.Element {
  const [failure, setFailure] = useState<string>();
  const cancel = (): void => {
    setFailure(undefined);
    lookups.cancel(queryId).then(onCanceled, ({ message }: Error) => setFailure(message));
  };
  return (
    <>
      <Button class={size} onClick={cancel}>
        Cancel
      </Button>
      {failure !== undefined && (
        <small class="detail" role="alert">
          {failure}
        </small>
      )}
    </>
  );
}
