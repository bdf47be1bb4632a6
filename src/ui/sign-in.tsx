import type { JSX, TargetedSubmitEvent } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./components/button.tsx";
import { focusOnMount } from "./components/focus.ts";
import { ErrorNotice } from "./components/notice.tsx";
import { Brand } from "./header.tsx";
import { type Credentials, signIn } from "./user.ts";

export function SignIn({ needs }: { needs: Credentials }): JSX.Element {
  const [error, setError] = useState<unknown>();
  function submit(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const fields = new FormData(event.currentTarget);
    signIn(String(fields.get("user")).trim(), fields.get("password")?.toString()).catch(setError);
  }
  return (
    <main>
      <form class="sign-in stack" onSubmit={submit}>
        <Brand />
        <h1>Sign in</h1>
        <label>
          User
          <input name="user" required autocomplete="username" autocapitalize="off" ref={focusOnMount} />
        </label>
        {needs === "password" ? (
          <label>
            Password
            <input name="password" type="password" required autocomplete="current-password" />
          </label>
        ) : (
          <p class="muted">This server has no passwords, so any name will do.</p>
        )}
        {error !== undefined && <ErrorNotice error={error} />}
        <Button kind="primary" type="submit">
          Sign in
        </Button>
      </form>
    </main>
  );
}
