// The frame of the page, and which view an address shows.
import { conflictsView } from "./conflicts.js";
import { type Child, fill, form, h, problem, Slot } from "./dom.js";
import { evaluationsView } from "./evaluation.js";
import { keysView, signInView } from "./keys.js";
import { address, title } from "./parts.js";
import { bring, checkView, standaloneView, tokenAddress } from "./proof.js";
import { recordView } from "./record.js";
import { runsView } from "./run.js";
import { scopesView, scopeView } from "./scope.js";
import { ledgerView, searchView } from "./search.js";
import { isOwner, offline, Refusal, signedIn, signIn, signOut } from "./session.js";
import { subjectView } from "./subject.js";

const VIEWS = new Map<string, (query: URLSearchParams) => Child | Promise<Child>>(Object.entries({
  "": ledgerView, search: searchView, record: recordView, subject: subjectView, check: () => checkView(take), conflicts: conflictsView,
  runs: runsView, evaluations: evaluationsView, scopes: scopesView, scope: scopeView, keys: keysView, signin: () => signInView(() => go(address(""))),
}));
const MENU = { Ledger: "", Check: "check", Conflicts: "conflicts", Runs: "runs", Evaluations: "evaluations", Scopes: "scopes", Keys: "keys" };

const page = new Slot();
const notice = h("div");
const main = h("main", { tabindex: -1 }, notice, page.element);
const menu = h("nav", { "aria-label": "Views" });
const search = h("input", { type: "search", "aria-label": "Search", placeholder: "Search, or paste a token", "aria-keyshortcuts": "/" });

function go(target: string): void {
  if (location.hash === target || offline) show();
  else location.hash = target;
}

function take(files: File[]): void {
  bring(files).then(() => go(address("check")), (error: unknown) => fill(notice, problem(error)));
}

function show(): void {
  fill(notice);
  if (offline) return void page.show(() => standaloneView());
  const owner = /^#owner=(.+)/.exec(location.hash)?.[1];
  if (owner) {
    signIn(owner, /^(localhost|127\.0\.0\.1|\[::1\])$/.test(location.hostname)); // no link makes a team's server the viewer's own
    history.replaceState(null, "", address(""));
  }
  const [, name = "", query] = /^#\/([^?]*)\??(.*)/.exec(location.hash) ?? [];
  fill(menu, Object.entries(MENU).map(([label, view]) => h("a", { href: address(view), "aria-current": (view === name || view === `${name}s`) && "page" }, label)),
    !isOwner() && h("a", { href: address("signin"), onclick: signOut }, signedIn() ? "Sign out" : "Sign in"));
  page.show(async () => {
    try {
      return await (VIEWS.get(name) ?? (() => title("There is no such view")))(new URLSearchParams(query));
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 401)) throw error;
      signOut();
      return signInView(show);
    }
  });
}

// Once a view is there, name the tab after it, and start reading at its top.
new MutationObserver(() => {
  document.title = [main.querySelector("h1")?.textContent, "Docket"].filter(Boolean).join(" – ");
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
}).observe(page.element, { childList: true });

const find = () => search.value.trim() && go(tokenAddress(search.value) ?? address("search", { q: search.value.trim() }));
document.body.append(h("header", {}, h("a", { class: "brand", href: !offline && address("") }, "Docket"), !offline && [menu, form({ role: "search" }, find, search)]), main);

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || offline || (event.target as Element).matches("input, textarea")) return;
  event.preventDefault();
  search.select();
  search.focus();
});
addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  take([...event.dataTransfer.files]);
});
show();
