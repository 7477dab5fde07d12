// Light or dark: the system's choice, until the user makes one.

const STORED = "stumpwise-theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export function offerThemes(button) {
  apply();
  system.addEventListener("change", apply);
  button.addEventListener("click", () => {
    const next = currentTheme() === "dark" ? "light" : "dark";
    if (next === systemTheme()) localStorage.removeItem(STORED);
    else localStorage.setItem(STORED, next);
    apply();
  });
}

function currentTheme() {
  return localStorage.getItem(STORED) ?? systemTheme();
}

function systemTheme() {
  return system.matches ? "dark" : "light";
}

function apply() {
  document.documentElement.style.colorScheme = currentTheme();
  dispatchEvent(new Event("themechange"));
}
