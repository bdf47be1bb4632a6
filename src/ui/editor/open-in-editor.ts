import type { Dialect } from "../../types/dialect.ts";
import { navigate } from "../router.ts";
import { addDraft } from "./drafts.ts";

export interface EditorRequest {
  readonly sql: string;
  readonly catalog?: string;
  readonly schema?: string;
  readonly dialect?: Dialect;
  /** Of the new draft. */
  readonly name?: string;
}

/** Shows the text in a draft of its own, and does not run it. */
export function openInEditor(request: EditorRequest): void {
  addDraft(request);
  navigate(["editor"]);
}
