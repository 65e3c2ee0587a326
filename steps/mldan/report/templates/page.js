const { runs, settings } = JSON.parse(document.getElementById("details").textContent);

// Strings are appended as text nodes, so no name is ever read as markup.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function facts(heading, values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [
    element("dt", name),
    element("dd", String(value ?? "none")),
  ]);
  return [element("h4", heading), element("dl", ...pairs)];
}

function describe(run) {
  return element(
    "details",
    element("summary", `${run.name}: `, element("b", run.result)),
    element("pre", run.command),
    ...(run.provenance ? facts("Provenance", run.provenance) : []),
    ...facts("Settings", settings[run.settings]),
  );
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-runs]");
  if (!button) return;
  const article = button.closest("article");
  const names = [
    article.querySelector("h3"),
    button.closest("tr").cells[0],
    article.querySelector("thead tr").cells[button.parentElement.cellIndex],
  ];
  const listed = (button.dataset.runs.match(/\d+/g) ?? []).map((number) => describe(runs[number]));
  document.getElementById("cell-title").textContent = names.map((name) => name.textContent.trim()).join(" · ");
  document.getElementById("cell-about").textContent = button.dataset.about;
  document.getElementById("cell-runs").replaceChildren(...listed);
  document.querySelector("dialog").showModal();
});
