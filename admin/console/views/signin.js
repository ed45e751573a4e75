import { form } from "../lib/actions.js";
import { h } from "../lib/dom.js";
import { field, input } from "../lib/widgets.js";

/**
 * @param {(token: string) => Promise<void>} enter
 * @param {string} [reason] why the operator is here again
 * @param {string} [token] one that is worth another try
 */
export function signIn(enter, reason = "", token = "") {
  const box = input({ type: "password", name: "token", required: true, value: token });
  document.title = "Sign in · gameserver";
  queueMicrotask(() => box.focus());
  return h("main", { class: "signin card" },
    h("h1", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "gameserver"),
    reason && h("p", { class: "notice warn", role: "alert" }, reason),
    form(() => enter(box.value.trim()).catch((error) => {
      const odd = error.status === 401 && box.value.trim().match(/[^ -~]|["']/u);
      throw odd ? new Error(`That is not an admin token. It has the character ${odd[0]} in it, which may have come with the pasting.`) : error;
    }),
      field("Admin token", box, "One of admin.tokens in the config, or the one printed at start. It is kept until this tab closes."),
      h("button", { type: "submit", class: "primary" }, "Sign in")));
}
