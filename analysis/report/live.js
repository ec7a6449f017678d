// A page that nothing writes any more cannot be told so. It compares its age with the clock.
const updated = document.getElementById("updated");
const { writtenAt, staleAfter } = updated.dataset;
if (staleAfter && Date.now() / 1000 - Number(writtenAt) > Number(staleAfter)) {
  document.getElementById("state").hidden = true;
  document.getElementById("stale").hidden = false;
}
// The next `watch` of the same folder writes to the same file.
if (!staleAfter) setTimeout(() => location.reload(), 10000);
