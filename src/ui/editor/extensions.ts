/** How the editor behaves. */
import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  moveCompletionSelection,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import type { Extension } from "@codemirror/state";
import {
  type Command,
  drawSelection,
  EditorView,
  highlightActiveLineGutter,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import type { Session } from "../../config/session.ts";
import { completeKeywords, completeNames } from "./completion.ts";
import { errorMark } from "./error-mark.ts";
import { theme } from "./theme.ts";

/** If there is nothing to complete, Tab moves the focus on, so the keyboard is never trapped. */
const complete: Command = (view) =>
  acceptCompletion(view) || (moveCompletionSelection(true)(view) && acceptCompletion(view));

/** Chromium would keep the colour of the replaced text in an inline style, which the Content-Security-Policy forbids. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

export const extensionsFor = (session: () => Session): Extension => [
  lineNumbers(),
  highlightActiveLineGutter(),
  history(),
  drawSelection(),
  bracketMatching(),
  closeBrackets(),
  // Enter starts a new line unless an offer has been picked with the arrows.
  autocompletion({
    override: [completeNames(session), completeKeywords(session)],
    icons: false,
    selectOnOpen: false,
    interactionDelay: 0,
  }),
  keymap.of([
    { key: "Tab", run: complete },
    ...closeBracketsKeymap,
    ...defaultKeymap,
    ...historyKeymap,
    ...searchKeymap,
  ]),
  typeOverSelection,
  placeholder("Write SQL here"),
  EditorView.lineWrapping,
  // The index makes it plain to checkers that the keyboard can scroll the text.
  EditorView.contentAttributes.of({ "aria-label": "SQL", tabindex: "0" }),
  errorMark,
  theme,
];
