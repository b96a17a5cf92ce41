(() => {
  const texts = new Intl.Collator(undefined, { numeric: true });

  function sortBy(header) {
    const numeric = header.classList.contains("n");
    const before = header.getAttribute("aria-sort");
    const rising = before ? before === "descending" : !numeric;
    const sign = rising ? 1 : -1;
    const compare = (a, b) => {
      if (!numeric) return sign * texts.compare(a.textContent, b.textContent);
      // A cell without a number, such as "uncounted", goes last in either direction.
      if (!a.dataset.v || !b.dataset.v) return !a.dataset.v - !b.dataset.v;
      return sign * (a.dataset.v - b.dataset.v);
    };
    const body = header.closest("table").tBodies[0];
    const column = header.cellIndex;
    body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", rising ? "ascending" : "descending");
  }

  for (const header of document.querySelectorAll(".descbench th")) header.onclick = () => sortBy(header);

  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll(".descbench .printed:not([open])")];
    for (const part of folded) part.open = true;
  });
  addEventListener("afterprint", () => {
    for (const part of folded) part.open = false;
  });
})();
