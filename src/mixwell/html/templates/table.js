// Sorts, filters and pages the table. It moves rows that are already there, and parses no HTML.
"use strict";
{
  const byId = (id) => document.getElementById(id);
  const table = byId("table");
  const headers = [...table.tHead.rows[0].cells];
  const pageSize = Number(table.dataset.pageSize);
  const naturally = new Intl.Collator("en", { numeric: true }).compare;

  const worstFirst = [...table.tBodies[0].rows, ...byId("later-rows").content.children];
  let sorted = worstFirst;
  let room = pageSize;

  function textOf(row, column) {
    const cell = row.cells[column];
    return (cell.querySelector("summary") ?? cell).textContent;
  }

  const searchable = new Map();
  function wordsOf(row) {
    if (!searchable.has(row)) {
      const texts = headers.flatMap((th, column) => ("text" in th.dataset ? textOf(row, column) : []));
      searchable.set(row, texts.join("\n").toLowerCase());
    }
    return searchable.get(row);
  }

  function show() {
    const wanted = byId("filter").value.trim().toLowerCase();
    const status = byId("status").value;
    const matching = sorted.filter(
      (row) => (!status || row.className === status) && (!wanted || wordsOf(row).includes(wanted)),
    );
    const shown = matching.slice(0, room);
    table.tBodies[0].replaceChildren(...shown);
    const counts = [shown, matching].map((rows) => rows.length.toLocaleString("en"));
    byId("count").textContent = shown.length ? `Showing ${counts.join(" of ")}` : "Nothing matches";
    byId("more").hidden = shown.length === matching.length;
  }

  // An undefined figure goes last in either direction.
  function sortedBy(column, sign) {
    const isText = "text" in headers[column].dataset;
    const keyed = worstFirst.map((row) => {
      const text = textOf(row, column);
      return { row, key: isText ? text : Number(text.replace("inf", "Infinity")) };
    });
    keyed.sort(({ key: a }, { key: b }) =>
      isText ? sign * naturally(a, b) : isNaN(a) - isNaN(b) || sign * ((a > b) - (a < b)),
    );
    return keyed.map(({ row }) => row);
  }

  headers.forEach((header, column) => {
    header.addEventListener("click", () => {
      const next = { null: "ascending", ascending: "descending" }[header.getAttribute("aria-sort")];
      headers.forEach((each) => each.removeAttribute("aria-sort"));
      if (next) header.setAttribute("aria-sort", next);
      sorted = next ? sortedBy(column, next === "ascending" ? 1 : -1) : worstFirst;
      show();
    });
  });
  for (const control of [byId("filter"), byId("status")]) {
    control.addEventListener("input", () => {
      room = pageSize;
      show();
    });
  }
  byId("more").addEventListener("click", () => {
    room *= 4;
    show();
  });

  byId("controls").hidden = false;
  show();
}
