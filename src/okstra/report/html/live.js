
// A served page follows its task: it fetches itself again, and changes only what differs.

const POLL_MILLISECONDS = 1000;
const PATIENCE_MILLISECONDS = 60000;
const NOTICE_MILLISECONDS = 6000;
const STOPPED = "The server has stopped, so this page is out of date. Runs go on. Start okstra ui again, and open its new address.";
const UNSENT = "The server did not answer, so this may not have been done. What you typed is kept.";

const notices = document.body.appendChild(document.createElement("aside"));
notices.setAttribute("aria-live", "polite");
const [connection, outcome] = [0, 1].map(() => notices.appendChild(document.createElement("p")));
const previews = new WeakMap();
let etag = document.body.dataset.etag ?? "";
let refreshing = Promise.resolve();
let fading;

function tell(notice, words, tone = "bad") {
  if (notice.textContent !== words) notice.textContent = words;
  notice.className = words && `notice ${tone}`;
}

// What makes a node the same one in the next drawing. A section's id is only its place on the page.
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  if (node.matches("section:not(.opening), details")) return node.nodeName + node.firstElementChild?.textContent;
  const { verb, finding, plan } = node.dataset;
  const link = node.matches("tr") && node.querySelector("a")?.getAttribute("href");
  return [node.nodeName, node.id, node.classList[0], node.getAttribute("name"), verb, finding, plan, link].join();
}

function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (!(node instanceof Element)) return void (node.data = fresh.data);
  if (node.matches("[role=status]")) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (["open", "tabindex", "aria-busy"].includes(name) || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const spare = new Map();
  for (const child of [...node.childNodes].reverse()) {
    const key = identity(child);
    if (!spare.has(key)) spare.set(key, []);
    spare.get(key).push(child);
  }
  const pairs = [...fresh.childNodes].map((wanted) => [spare.get(identity(wanted))?.pop(), wanted]);
  for (const child of [...spare.values()].flat()) child.remove();
  let place = node.firstChild;
  for (const [kept, wanted] of pairs) {
    if (kept && kept === place) place = place.nextSibling;
    else node.insertBefore(kept ?? wanted, place);
    if (kept) morph(kept, wanted);
  }
}

// If what had the focus is gone, the nearest thing around it takes it, so that Tab goes on from there.
function redraw(fresh) {
  const around = [];
  for (let node = document.activeElement; node && node !== document.body; node = node.parentElement) around.push(node);
  wake(fresh);
  document.title = fresh.title;
  for (const part of ["body > header", "main", "nav"]) morph(document.querySelector(part), fresh.querySelector(part));
  const heir = around.find((node) => node.isConnected);
  if (!heir || heir === document.activeElement) return;
  if (heir.tabIndex < 0) heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}

async function fetchAgain() {
  let reply, text;
  try {
    const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
    reply = await fetch(location.href, { headers: { "If-None-Match": etag }, signal });
    text = await reply.text();
  } catch {
    return tell(connection, STOPPED);
  }
  tell(connection, reply.status < 400 ? "" : `This page is out of date. ${text}`);
  if (!reply.ok) return;
  redraw(new DOMParser().parseFromString(text, "text/html"));
  etag = reply.headers.get("ETag") ?? "";
}

// One after the other, so that an older drawing never replaces a newer one.
function refresh() {
  return (refreshing = refreshing.then(fetchAgain, fetchAgain));
}

async function follow() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(follow, POLL_MILLISECONDS);
  }
}

// Gives the reply's text if it was taken. The buttons are not disabled meanwhile, since that would drop the focus.
async function send(form, path, body) {
  if (form.ariaBusy) return null;
  form.ariaBusy = "true";
  clearTimeout(fading);
  tell(outcome, "");
  try {
    const headers = { "Content-Type": "application/json" };
    const reply = await fetch(document.body.dataset.post.replace("?", `${path}?`), { method: "POST", headers, body });
    const text = await reply.text();
    if (reply.ok) return text;
    tell(outcome, text);
  } catch {
    tell(outcome, UNSENT);
  } finally {
    form.ariaBusy = null;
  }
  return null;
}

function announce(words) {
  tell(outcome, words, "good");
  fading = setTimeout(() => tell(outcome, ""), NOTICE_MILLISECONDS);
}

async function respond(form, json) {
  const said = await send(form, "", json);
  if (said) announce(said);
  await refresh();
}

function hideCalls(form) {
  const calls = form?.querySelector(".calls");
  if (!calls) return;
  if (calls.contains(document.activeElement)) form.querySelector("button").focus({ preventScroll: true });
  calls.hidden = true;
}

async function showCalls(form) {
  const { verb, finding, seen } = form.dataset;
  const asked = { verb, finding, seen, inputs: Object.fromEntries(new FormData(form)) };
  const reply = await send(form, "/actions", JSON.stringify(asked));
  if (!reply) return;
  const { lines } = JSON.parse(reply);
  previews.set(form, { ...asked, shown: lines });
  form.querySelector(".calls pre").textContent = lines.join("\n");
  form.querySelector(".calls").hidden = false;
  form.querySelector(".calls").scrollIntoView({ block: "nearest" });
}

// It sends what the calls were shown for, and not what the page has become since.
async function act(form) {
  if (form.ariaBusy) return;
  const reply = await send(form, "/actions", JSON.stringify(previews.get(form)));
  hideCalls(form);
  if (!reply) return;
  const { said, address } = JSON.parse(reply);
  form.reset();
  const fold = form.closest("details.action");
  if (fold) fold.open = false;
  fold?.firstElementChild.focus({ preventScroll: true });
  announce(said);
  if (address) location.assign(address);
}

document.addEventListener("submit", (event) => {
  if (event.target.dataset.verb) (event.submitter?.name === "confirm" ? act : showCalls)(event.target).then(refresh);
});
document.addEventListener("input", (event) => hideCalls(event.target.form));
document.addEventListener("reset", (event) => hideCalls(event.target));
document.addEventListener("visibilitychange", refresh);
outcome.addEventListener("click", () => getSelection().isCollapsed && tell(outcome, ""));
setTimeout(follow, POLL_MILLISECONDS);
