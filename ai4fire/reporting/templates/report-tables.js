// Sorting. A cell with no value goes last in either direction.
function sortBy(heading) {
  const table = heading.closest("table"), body = table.tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
  const numeric = cells.some((cell) => "order" in cell.dataset);
  const words = new Intl.Collator(undefined, { numeric: true });
  const empty = (cell) => (numeric ? !("order" in cell.dataset) : !cell.textContent);
  const order = (a, b) => (numeric ? a.dataset.order - b.dataset.order : words.compare(a.textContent, b.textContent));
  cells.sort((a, b) => empty(a) - empty(b) || sign * order(a, b) || 0);
  for (const cell of cells) body.append(cell.parentElement);
  for (const each of table.tHead.rows[0].cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest(".sortable th");
  if (heading) sortBy(heading);
});

