// Light or dark: the system's choice, until the button makes another.

function setUpTheme(onChange) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const other = (theme) => (theme === "dark" ? "light" : "dark");
  // A browser that blocks storage throws on any use of it; the choice then lasts until a reload.
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };
  let chosen = withStorage((storage) => storage.getItem("theme"));
  const apply = () => {
    const theme = chosen || systemTheme();
    document.documentElement.dataset.theme = theme;
    show(byId("theme"), sentence(other(theme)));
    onChange();
  };
  byId("theme").addEventListener("click", () => {
    const theme = other(document.documentElement.dataset.theme);
    chosen = theme === systemTheme() ? "" : theme;
    withStorage((storage) => storage.setItem("theme", chosen));
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
