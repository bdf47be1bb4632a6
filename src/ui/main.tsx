/** The web console. It learns who the user is, and then shows the view that the address names. */
import "./styles/console.css";
import { render } from "preact";
import { App } from "./app.tsx";
import { ErrorNotice } from "./components/notice.tsx";
import { identify } from "./user.ts";

identify().then(
  () => render(<App />, document.body),
  (error) => render(<ErrorNotice error={error} />, document.body),
);
