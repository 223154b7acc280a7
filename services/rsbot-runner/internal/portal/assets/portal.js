// What the pages gain from a script: local times, live updates, forms that keep the page, and a few conveniences.
"use strict";

const maxFeedLines = 300;
const refreshMilliseconds = 3000;
// The feed sends something every two seconds.
const silenceMilliseconds = 8000;
// Stopping an avatar can take 20 seconds.
const formMilliseconds = 30000;
const doubleTapMilliseconds = 500;

// localiseTimes rewrites the server's UTC in the viewer's time zone.
function localiseTimes(root) {
  for (const element of root.querySelectorAll("time[datetime]")) {
    const time = new Date(element.dateTime);
    const today = time.toDateString() === new Date().toDateString();
    const date = today ? {} : { day: "numeric", month: "short" };
    element.textContent = time.toLocaleString([], { ...date, hour: "numeric", minute: "2-digit" });
    element.title = time.toLocaleString();
  }
}

// warn shows why the page has stopped being current, with a link if there is something to do. Without words it hides that.
function warn(words = "", linkText = "", address = "") {
  const banner = document.getElementById("connection");
  const [text, link] = banner.children;
  banner.hidden = !words;
  text.textContent = words;
  link.textContent = linkText;
  link.href = address;
}

const warnOffline = () => warn("The portal cannot be reached, so this page may be out of date.");
const warnSignedOut = () => warn("You are signed out.", "Sign in", location.pathname);

// endings has what to do for each reason that the feed gives for ending.
const endings = {
  "Signed out": warnSignedOut,
  Suspended: () => warn("The operator has suspended your account."),
  Deleted: () => warn("This avatar has been deleted.", "Your avatars", "/"),
};

// parse reads markup that the server's templates have escaped.
function parse(markup) {
  const template = document.createElement("template");
  template.innerHTML = markup;
  localiseTimes(template.content);
  return template.content;
}

// replace puts a part in place of the element with the same id, and keeps open what the viewer has opened.
function replace(part) {
  const shown = document.getElementById(part.id);
  const folds = shown.querySelectorAll("details");
  part.querySelectorAll("details").forEach((fold, i) => (fold.open = folds[i]?.open ?? false));
  // An unchanged part stays, since replacing it could swallow a tap. Its forms' page ids always differ.
  const comparable = (element) => element.outerHTML.replace(/<input type="hidden" name="page"[^>]*>/g, "");
  if (comparable(shown) !== comparable(part)) shown.replaceWith(part);
}

// load fetches a page. It returns nothing, and says why, if the portal is out of reach or the session has ended.
async function load(address, options) {
  try {
    const response = await fetch(address, options);
    const page = parse(await response.text());
    if (response.status === 401 || new URL(response.url).pathname === "/sign-in") return warnSignedOut();
    if (!page.getElementById("main")) return warnOffline(); // A proxy has answered.
    warn();
    return page;
  } catch {
    return warnOffline();
  }
}

// refresh keeps parts of a page current, by fetching the page again while it is visible.
async function refresh(parts) {
  const address = parts[0].dataset.refresh;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, refreshMilliseconds));
    const page = document.hidden ? null : await load(address, { signal: AbortSignal.timeout(silenceMilliseconds) });
    const problem = page?.getElementById("problem");
    if (problem) warn(`This page may be out of date. ${problem.textContent}`);
    else if (page) for (const { id } of parts) replace(page.getElementById(id));
  }
}

// follow keeps the page current while it is visible. A hidden tab lets go of its
// connection, of which a browser has only six for each site over HTTP/1.
function follow(feed) {
  const state = document.getElementById("feed-state");
  const lastID = () => Number(feed.lastElementChild?.dataset.id ?? 0);
  let source, retry;

  function show(words, tone) {
    state.textContent = words;
    state.className = `state ${tone}`;
    state.hidden = false;
  }

  function end(reason) {
    clearTimeout(retry);
    source.close();
    show(reason, "bad");
    endings[reason]();
  }

  // reconnect finds out why the feed has stopped, which a browser does not tell, and tries again if that can help.
  async function reconnect() {
    clearTimeout(retry);
    source.close();
    show("Reconnecting", "warn");
    const options = { method: "HEAD", redirect: "manual", signal: AbortSignal.timeout(refreshMilliseconds) };
    const response = await fetch(new URL(feed.dataset.events.replace(/\/events.*/, ""), location.href), options).catch(() => null);
    const reason = response?.type === "opaqueredirect" ? "Signed out" : { 403: "Suspended", 404: "Deleted" }[response?.status];
    if (reason) return end(reason);
    if (!response?.ok) warnOffline();
    retry = setTimeout(connect, refreshMilliseconds);
  }

  // expectNews gives up on a connection that goes silent, as it does when a phone loses its network.
  function expectNews() {
    clearTimeout(retry);
    retry = setTimeout(reconnect, silenceMilliseconds);
  }

  function connect() {
    clearTimeout(retry);
    source?.close();
    if (document.hidden) return;
    const address = new URL(feed.dataset.events, location.href);
    address.searchParams.set("after", lastID());
    source = new EventSource(address);
    expectNews();

    const on = (name, handle) =>
      source.addEventListener(name, (event) => {
        expectNews();
        handle(JSON.parse(event.data));
      });
    source.addEventListener("open", () => {
      show("Live", "good");
      warn();
    });
    source.addEventListener("error", reconnect);
    on("ping", () => {});
    on("end", end);
    on("entry", (markup) => {
      const line = parse(markup).firstElementChild;
      if (Number(line.dataset.id) > lastID()) feed.append(line);
      while (feed.childElementCount > maxFeedLines) feed.firstElementChild.remove();
    });
    on("part", (markup) => {
      replace(parse(markup).firstElementChild);
      document.dispatchEvent(new Event("part"));
    });
  }

  document.addEventListener("visibilitychange", connect);
  // A form's answer can be older than what the feed has sent meanwhile. A new connection sends every part again.
  document.addEventListener("sent", connect);
  connect();
}

// editDirection sends the direction, Start and Stop without leaving the page, so that the video and what
// has been typed stay. It also keeps an unsaved direction in the browser, for after a reload or a new sign-in.
function editDirection(form) {
  const { direction, was } = form.elements;
  const { owner } = document.getElementById("main").dataset;
  const draftKey = `draft ${owner} ${form.getAttribute("action")}`;
  const saved = () => document.getElementById("saved-direction");
  // base is the saved direction from which the text was edited.
  let base = saved().textContent;
  // pending has a key for each form that is being sent or waits its turn, and queue settles after the last of them.
  const pending = new Set();
  let queue = Promise.resolve();
  let lastTap = {};
  const isEdited = () => direction.value.trim() !== base.replace(/\r\n?/g, "\n");

  function keepDraft() {
    if (isEdited()) localStorage.setItem(draftKey, JSON.stringify({ text: direction.value, base, was: was.value }));
    else localStorage.removeItem(draftKey);
  }

  // adopt makes the saved direction the one that is being edited.
  function adopt() {
    base = saved().textContent;
    was.value = saved().dataset.digest;
    keepDraft();
  }

  // refuse says beside a form why it has had no effect. The banner would not do, since it goes when the feed is back.
  function refuse(sent, words) {
    const note = Object.assign(document.createElement("p"), { className: "banner bad sentence", role: "alert", textContent: words });
    document.getElementById(sent === form ? "direct-answer" : "power-answer").replaceChildren(note);
    return false;
  }

  // send posts a form, shows the answer, and reports whether the form was accepted.
  async function send(sent) {
    const body = new URLSearchParams(new FormData(sent));
    body.delete("page"); // The same form may be meant again later, and this script sends none twice.
    body.set("csrf", form.elements.csrf.value);
    const page = await load(sent.action, { method: "POST", body, signal: AbortSignal.timeout(formMilliseconds) });
    if (!page) return refuse(sent, sent === form ? "This text is not saved yet. Try again." : "That did not go through. Try again.");
    const problem = page.getElementById("problem");
    if (!page.getElementById("status")) {
      // The owner may have signed in again in another tab, which gives the session another token.
      const token = page.querySelector("[name=csrf]")?.value;
      if (page.getElementById("main").dataset.owner !== owner || token === body.get("csrf")) return refuse(sent, problem.textContent);
      for (const field of document.querySelectorAll("[name=csrf]")) field.value = token;
      return send(sent);
    }
    document.getElementById("confirmation")?.remove();
    for (const id of ["status", "power-answer", "direct-answer", "saved-direction"]) replace(page.getElementById(id));
    if (sent === form && (!problem || document.getElementById("newer-direction"))) adopt();
    // More may have been typed while the form was on its way.
    if (!isEdited()) document.getElementById("direct-answer").append(page.getElementById("confirmation") ?? "");
    return !problem;
  }

  // saveAndStart saves a typed direction first, since it is meant for the first turn. Only Save replaces a newer one.
  async function saveAndStart(start) {
    if (!document.getElementById("newer-direction") && (await send(form))) await send(start);
    else refuse(start, "It has not started, because the direction below is not saved yet.");
  }

  document.addEventListener("submit", (event) => {
    const sent = event.target;
    if (!sent.matches("[data-stay]")) return;
    event.preventDefault();
    // Start and Stop share a key, since Stop takes Start's place and could get the second tap of two.
    const key = sent === form ? `save ${direction.value}` : "power";
    if (pending.has(key) || (key === lastTap.key && event.timeStamp - lastTap.time < doubleTapMilliseconds)) return;
    lastTap = { key, time: event.timeStamp };
    pending.add(key);
    queue = queue
      .then(() => (sent.id === "start" && isEdited() ? saveAndStart(sent) : send(sent)))
      .catch(reportError)
      .finally(() => {
        pending.delete(key);
        document.dispatchEvent(new Event("sent"));
      });
  });
  document.addEventListener("part", () => {
    if (isEdited() || pending.size > 0 || base === saved().textContent) return;
    direction.value = saved().textContent;
    document.getElementById("direct-answer").replaceChildren();
    adopt();
  });
  direction.addEventListener("input", () => {
    document.getElementById("confirmation")?.remove();
    keepDraft();
  });

  const draft = JSON.parse(localStorage.getItem(draftKey));
  if (draft && !isEdited()) {
    [direction.value, base, was.value] = [draft.text, draft.base, draft.was];
    if (draft.text.trim() === saved().textContent) adopt();
    else document.getElementById("direct-answer").textContent = "This text is not saved yet.";
  }
}

// renewPageID gives a page that the Back button has restored a new id, so that its forms do not count as repeats.
function renewPageID(event) {
  if (!event.persisted) return;
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  for (const field of document.querySelectorAll("input[name=page]")) field.value = id;
}

// openTarget opens the fold that a link's address points at.
function openTarget() {
  document.querySelector("details:target")?.setAttribute("open", "");
}

// takeInvitation moves the link's secret, which no server has seen, from the address into the form.
function takeInvitation(field) {
  function take() {
    field.value = location.hash.slice(1);
    field.parentElement.hidden = field.value !== "";
  }
  // A second link, opened in the same tab, loads no new page.
  window.addEventListener("hashchange", take);
  take();
}

function offerCopy(button) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = "Copied";
  });
}

// forgetConfirmation keeps a reload from saying again what a form did.
function forgetConfirmation() {
  const address = new URL(location.href);
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

// suggestModel shows the default model of the chosen engine and provider.
function suggestModel(select) {
  const show = () => (select.form.elements.model.placeholder = select.selectedOptions[0]?.dataset.model ?? "");
  select.addEventListener("change", show);
  show();
}

localiseTimes(document);
window.addEventListener("load", openTarget);
window.addEventListener("pageshow", renewPageID);
document.querySelectorAll("#confirmation").forEach(forgetConfirmation);
document.querySelectorAll("#setup").forEach(suggestModel);
document.querySelectorAll("[data-events]").forEach(follow);
if (document.querySelector("[data-refresh]")) refresh(document.querySelectorAll("[data-refresh]"));
document.querySelectorAll("#direct").forEach(editDirection);
document.querySelectorAll("#link").forEach(takeInvitation);
document.querySelectorAll("[data-copy]").forEach(offerCopy);
document.querySelectorAll("[data-watch]").forEach((button) => (button.hidden = false));
