import type { JSX, TargetedSubmitEvent } from "preact";
import { useRef, useState } from "preact/hooks";
import { Button } from "./components/button.tsx";
import { focusOnMount } from "./components/focus.ts";
import { ErrorNotice } from "./components/notice.tsx";
import { Brand } from "./header.tsx";
import { type Credentials, signIn } from "./user.ts";

export function SignIn({ needs }: { needs: Credentials }): JSX.Element {
  const [error, setError] = useState<unknown>();
  const password = useRef<HTMLInputElement>(null);
  function submit(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const user = String(new FormData(event.currentTarget).get("user")).trim();
    signIn(user, password.current?.value).catch((failure) => {
      if (password.current) password.current.value = "";
      password.current?.focus();
      setError(failure);
    });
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
            <input name="password" type="password" required autocomplete="current-password" ref={password} />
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
