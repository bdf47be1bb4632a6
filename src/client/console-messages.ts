/** What the console's routes tell its page. */

export interface Identity {
  readonly user: string;
  /** Otherwise the server has no login, and `user` is only a suggestion. */
  readonly isSignedIn: boolean;
}
