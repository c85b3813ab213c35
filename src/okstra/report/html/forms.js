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

function wake(page) {
  for (const form of page.querySelectorAll("form[data-task]")) {
    form.classList.add("awake");
    for (const field of form.querySelectorAll("fieldset")) field.disabled = false;
    for (const control of form.querySelectorAll(".scripted")) control.hidden = false;
  }
}

wake(document);
document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (!form.dataset.task) return;
  const given = response(form);
  show(form, given ? null : "empty");
  // `respond` is in live.js, which a served page has too.
  if (given) (document.body.dataset.post ? respond : save)(form, JSON.stringify(given, null, 2) + "\n");
});
