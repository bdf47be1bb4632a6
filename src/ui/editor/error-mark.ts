import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { Range } from "./statements.ts";

const UNDERLINE = Decoration.mark({ class: "cm-error" });
const LINE = Decoration.line({ class: "cm-errorLine" });

export const setErrorMark = StateEffect.define<Range | undefined>();

/** Underlines the place of an error, until its text is edited. */
export const errorMark = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, changes, newDoc }) {
    for (const effect of effects) {
      if (!effect.is(setErrorMark)) continue;
      const { from = 0, to = 0 } = effect.value ?? {};
      return from < to
        ? Decoration.set([LINE.range(newDoc.lineAt(from).from), UNDERLINE.range(from, to)])
        : Decoration.none;
    }
    for (const mark = marks.iter(); mark.value; mark.next()) {
      if (changes.touchesRange(mark.from, mark.to)) return Decoration.none;
    }
    return marks.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
