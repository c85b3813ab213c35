"use strict";

function reply(field) {
  return {
    id: field.name,
    option: [...field.querySelectorAll("input:checked")].map((input) => input.value).join(", ") || null,
    text: field.querySelector("textarea")?.value.trim() ?? "",
  };
}

function response(form) {
  const replies = [...form.querySelectorAll("fieldset")].map(reply);
  const { task: taskKey, plan: planDigest } = form.dataset;
  if (planDigest) return { taskKey, approval: { planDigest, option: replies[0].option } };
  const answers = replies.filter((each) => each.option !== null || each.text);
  return answers.length ? { taskKey, answers } : null;
}

function show(form, state) {
  for (const message of form.querySelectorAll("[data-when]")) message.hidden = message.dataset.when !== state;
}

function save(form, json) {
  const task = form.dataset.task.split(":").pop().replace(/[^\p{L}\p{N}._-]+/gu, "-");
  const link = document.createElement("a");
  link.download = `okstra-${form.dataset.plan ? "approval" : "answers"}-${task}.json`;
  link.href = URL.createObjectURL(new Blob([json], { type: "application/json" }));
  link.click();
  form.querySelector("[data-when=saved] pre code").textContent = `okstra answer --file ~/Downloads/${link.download}`;
  show(form, "saved");
}

// The top of the page says what to do next, which a response changes. A report keeps its own verdict.
async function catchUp(taskAddress) {
  const task = await fetch(taskAddress);
  const fresh = new DOMParser().parseFromString(await task.text(), "text/html");
  const part = new URL(task.url).pathname === location.pathname ? ".opening" : ".opening .command";
  if (task.ok) document.querySelector(part).replaceWith(fresh.querySelector(part));
}

async function post(form, json) {
  const button = form.querySelector("button");
  button.disabled = true;
  try {
    const headers = { "Content-Type": "application/json" };
    const replied = await fetch(form.dataset.post, { method: "POST", headers, body: json });
    const message = form.querySelector("[data-when=replied]");
    message.textContent = await replied.text();
    message.className = replied.ok ? "notice good" : "notice bad";
    show(form, "replied");
    if (replied.ok) catchUp(form.dataset.post);
  } catch {
    show(form, "unsent");
  }
  button.disabled = false;
}

for (const form of document.querySelectorAll("form[data-task]")) {
  form.classList.add("awake");
  for (const field of form.querySelectorAll("fieldset")) field.disabled = false;
  for (const control of form.querySelectorAll(".scripted")) control.hidden = false;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const given = response(form);
    if (given) (form.dataset.post ? post : save)(form, JSON.stringify(given, null, 2) + "\n");
    else show(form, "empty");
  });
}
