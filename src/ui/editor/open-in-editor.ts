import type { Dialect } from "../../types/dialect.ts";
import { navigate } from "../router.ts";
import { identity } from "../user.ts";
import { Editor } from "../views/editor.ts";

export interface EditorRequest {
  readonly sql: string;
  readonly catalog?: string;
  readonly schema?: string;
  readonly dialect?: Dialect;
  /** Of the new draft. */
  readonly name?: string;
}

let editor: Editor | undefined;

export function theEditor(): Editor {
  editor ??= new Editor(identity.user);
  return editor;
}

/** Shows the text in the editor, and does not run it. */
export function openInEditor({ sql }: EditorRequest): void {
  theEditor().append(sql);
  navigate(["editor"]);
}
