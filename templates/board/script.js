const main = document.querySelector("main");

main.addEventListener("click", async ({ target }) => {
  const card = target.closest("a")?.getAttribute("href");
  if (card) document.getElementById(card.slice(1))?.setAttribute("open", "");
  if (!target.matches(".command button")) return;
  const code = target.previousElementSibling;
  getSelection().selectAllChildren(code);
  await navigator.clipboard.writeText(code.textContent);
  target.textContent = "Copied";
  setTimeout(() => target.replaceChildren("Copy"), 1500);
});

let shown = main.innerHTML;

async function refresh() {
  const page = new DOMParser().parseFromString(await (await fetch(location.pathname)).text(), "text/html");
  const fresh = page.querySelector("main");
  if (fresh.innerHTML === shown) return;
  shown = fresh.innerHTML;
  for (const { id } of main.querySelectorAll("details[open]")) page.getElementById(id)?.setAttribute("open", "");
  main.replaceChildren(...fresh.childNodes);
}

async function follow() {
  const reached = await refresh().then(
    () => true,
    () => false,
  );
  document.body.classList.toggle("offline", !reached);
  setTimeout(follow, 1500);
}

if (document.body.dataset.served) setTimeout(follow, 1500);
