"use strict";
const table = document.getElementById("students");
const rows = Array.from(table.tBodies[0].rows, (element) => {
  const cells = Array.from(element.cells, (cell) => cell.textContent);
  return { element, cells, text: cells.join(" ").toLowerCase() };
});

document.getElementById("search").addEventListener("input", (event) => {
  const words = event.target.value.toLowerCase().split(/\s+/);
  for (const row of rows) row.element.hidden = !words.every((word) => row.text.includes(word));
  const shown = rows.filter((row) => !row.element.hidden).length;
  document.getElementById("shown").textContent = `${shown} of ${rows.length} shown`;
});

const SCORE_COLUMN = 1;
const byText = new Intl.Collator(undefined, { numeric: true }).compare;
const byScore = (a, b) => Number(a || -1) - Number(b || -1);
const headers = Array.from(table.tHead.rows[0].cells);
headers.forEach((header, column) => {
  header.querySelector("button").addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = column === SCORE_COLUMN ? byScore : byText;
    rows.sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
    // Emptying first spares the browser a reflow of the table for every row that moves.
    table.tBodies[0].replaceChildren();
    table.tBodies[0].append(...rows.map((row) => row.element));
  });
});
