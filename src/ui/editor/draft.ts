import { batch, signal } from "@preact/signals";
import { dialectOf, newSession } from "../../config/session.ts";
import { DIALECT_PROPERTY } from "../../config/session-properties.ts";
import type { Dialect } from "../../types/dialect.ts";
import { EDITOR_SOURCE } from "../../types/query-records.ts";
import { BrowserClient } from "../browser-client.ts";
import { identity } from "../user.ts";
import { ScriptRunner } from "./script-runner.ts";
import { SqlEditor } from "./sql-editor.ts";

/** What gives a draft's names and syntax their meaning. */
export interface Place {
  readonly catalog?: string;
  readonly schema?: string;
  readonly dialect?: Dialect;
}

export interface SavedDraft extends Place {
  readonly name: string;
  readonly sql: string;
}

/** A named text with a session of its own. It outlives the view, so a script runs on while the user looks elsewhere. */
export class Draft {
  readonly id: string;
  readonly name = signal("");
  readonly isSaved = signal(true);
  private readonly client = new BrowserClient(identity.user, EDITOR_SOURCE);
  readonly editor = new SqlEditor(() => this.client.session);
  readonly runner = new ScriptRunner(this.client, this.editor);

  constructor(id: string, saved: SavedDraft) {
    this.id = id;
    this.saved = saved;
  }

  get place(): Place & { readonly catalog: string; readonly dialect: Dialect } {
    const { session } = this.client;
    return { catalog: session.catalog, schema: session.schema, dialect: dialectOf(session) };
  }

  set place({ catalog, schema, dialect = "trino" }: Place) {
    const { session } = this.client;
    const isSame = catalog === session.catalog && schema === session.schema;
    this.client.session = newSession({
      ...session,
      catalog: catalog || undefined,
      schema: schema || undefined,
      searchPath: isSame ? session.searchPath : undefined,
      properties: { ...session.properties, [DIALECT_PROPERTY.name]: dialect },
    });
  }

  get saved(): SavedDraft {
    return { name: this.name.value, sql: this.editor.text, ...this.place };
  }

  set saved({ name, sql, ...place }: SavedDraft) {
    batch(() => {
      this.name.value = name;
      this.editor.text = sql;
      this.place = place;
    });
  }
}
