import { closeCompletion, currentCompletions } from "@codemirror/autocomplete";
import {
  type ChangeDesc,
  ChangeSet,
  Compartment,
  EditorState,
  MapMode,
  type Text,
  Transaction,
  type TransactionSpec,
} from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { computed, effect, type Signal, signal } from "@preact/signals";
import { dialectOf, type Session } from "../../config/session.ts";
import { setErrorMark } from "./error-mark.ts";
import { extensionsFor } from "./extensions.ts";
import { LANGUAGES } from "./languages.ts";
import { type Range, wordAt } from "./statements.ts";

/** The text as it was when a script started. The user may go on editing. */
export interface Snapshot {
  readonly doc: Text;
  /** Where that part of the text is now. Undefined if an edit went across its start. */
  locate(range: Range): Range | undefined;
  /** An offset stands for the word there. */
  markError(place: Range | number): void;
}

const language = new Compartment();

/** A draft's text, with its selection and its undo history. It has a view only while it is shown. */
export class SqlEditor {
  private readonly current: Signal<EditorState>;
  private readonly content = computed(() => this.doc.value.toString());
  private readonly doc = computed(() => this.current.value.doc);
  private view: EditorView | undefined;
  private sinceSnapshot: ChangeDesc = ChangeSet.empty(0);

  constructor(session: () => Session) {
    this.current = signal(EditorState.create({ extensions: [extensionsFor(session), language.of([])] }));
    const dialect = computed(() => dialectOf(session()));
    effect(() => this.dispatch({ effects: language.reconfigure(LANGUAGES[dialect.value].language) }));
  }

  get state(): EditorState {
    return this.current.peek();
  }

  get text(): string {
    return this.content.value;
  }

  set text(text: string) {
    if (text === this.content.peek()) return;
    this.dispatch({
      changes: { from: 0, to: this.state.doc.length, insert: text },
      annotations: Transaction.addToHistory.of(false),
    });
  }

  get hasSelection(): boolean {
    return !this.current.value.selection.main.empty;
  }

  get isCompleting(): boolean {
    return currentCompletions(this.state).length > 0;
  }

  /** Gives the function that takes the view away again. */
  mount(host: HTMLElement): () => void {
    // Only in a shadow root does CodeMirror add its styles in a way that the Content-Security-Policy allows.
    const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
    const view = new EditorView({
      root,
      parent: root,
      state: this.state,
      scrollTo: EditorView.scrollIntoView(this.state.selection.main),
      dispatchTransactions: (transactions) => this.apply(transactions),
    });
    this.view = view;
    return () => {
      view.destroy();
      this.view = undefined;
    };
  }

  focus(): void {
    this.view?.focus();
  }

  insert(text: string): void {
    this.dispatch({ ...this.state.replaceSelection(text), scrollIntoView: true });
    this.focus();
  }

  /** Only the latest snapshot can be used. */
  snapshot(): Snapshot {
    const { doc } = this.state;
    this.sinceSnapshot = ChangeSet.empty(doc.length);
    this.dispatch({ effects: setErrorMark.of(undefined) });
    if (this.view) closeCompletion(this.view);
    const locate = ({ from, to }: Range): Range | undefined => {
      const start = this.sinceSnapshot.mapPos(from, -1, MapMode.TrackDel);
      return start === null ? undefined : { from: start, to: this.sinceSnapshot.mapPos(to, 1) };
    };
    const markError = (place: Range | number): void => {
      const range = locate(typeof place === "number" ? wordAt(doc, place) : place);
      if (range) this.dispatch({ effects: [setErrorMark.of(range), EditorView.scrollIntoView(range.from)] });
    };
    return { doc, locate, markError };
  }

  private dispatch(change: TransactionSpec): void {
    this.apply([this.state.update(change)]);
  }

  private apply(transactions: readonly Transaction[]): void {
    for (const { changes } of transactions) this.sinceSnapshot = this.sinceSnapshot.composeDesc(changes.desc);
    this.view?.update(transactions);
    this.current.value = transactions.at(-1)?.state ?? this.state;
  }
}
