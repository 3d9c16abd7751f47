// A host shows the 404 page at any depth. The site's root is the nearest folder with the manifest.
(async () => {
  const folders = location.pathname.split("/").slice(0, -1);
  for (; folders.length; folders.pop()) {
    const folder = `${location.origin}${folders.join("/")}/`;
    if ((await fetch(`${folder}wheelgrid.json`, { method: "HEAD" })).ok) {
      document.querySelector("a")?.setAttribute("href", folder);
      return;
    }
  }
})();
