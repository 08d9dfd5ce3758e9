// Tables open on request, and say when they run off the side.

for (const button of document.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => button.closest("section").classList.add(button.dataset.opens));
}

for (const wide of document.querySelectorAll(".wide")) {
  const watcher = new ResizeObserver(() => wide.parentNode.classList.toggle("overflows", wide.scrollWidth > wide.clientWidth + 1));
  watcher.observe(wide);
  watcher.observe(wide.firstChild);
}
