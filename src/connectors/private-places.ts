/** Where a node keeps what no catalog may show: tables behind access rules, copies of them, and secrets. */

export interface PrivatePlace {
  /** An absolute path, or `s3://bucket/prefix`. */
  readonly location: string;
  /** The names of Skein's own entries in it, in which `*` is any text. A catalog whose root lies here sees the others. */
  readonly ownNames?: readonly string[];
}

/** Starts the name of the folders that any node has for its spool and its cache, wherever they are. */
export const NODE_FOLDER_PREFIX = "skein-node-";
