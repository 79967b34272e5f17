// The keys of the labelling page. Each one presses a button of the form.

const reason = document.getElementById("reason");

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === reason) {
    if (event.key === "Escape") reason.blur();
    return;
  }
  if (event.repeat) return; // a key that is held down must not label outputs that nobody has read
  const key = event.key.toLowerCase();
  if (key === "f" && reason) {
    event.preventDefault();
    reason.focus();
    return;
  }
  const buttons = [...document.querySelectorAll("button[data-key]")];
  buttons.find((button) => button.dataset.key === key)?.click();
});
