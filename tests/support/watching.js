// Runs in every page before its own code, and gives the tests `window.settled()`.
(() => {
  // A widget may wait some 200 ms before it asks for a run. Once a run has answered, none is due.
  const QUIET_MS = { answered: 80, unanswered: 360 };
  const last = { input: 0, sent: 0, ran: 0 };
  const note = (what) => { last[what] = performance.now(); };
  const isIdle = () => document.querySelector('[data-test-script-state="notRunning"]');
  const isStill = () => document.getAnimations().every(
    (each) => each.playState != "running" || each.effect.getTiming().iterations == Infinity);

  for (const kind of ["pointerup", "keydown", "input", "change"]) {
    addEventListener(kind, () => note("input"), true);
  }
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    note("sent");
    return send.call(this, message);
  };
  new MutationObserver(() => note("ran")).observe(
    document, { subtree: true, attributeFilter: ["data-test-script-state"] });

  window.settled = (since) => {
    const isAnswered = last.input <= last.sent && last.sent <= last.ran;
    const quiet = performance.now() - Math.max(since, ...Object.values(last));
    return isIdle() && quiet > QUIET_MS[isAnswered ? "answered" : "unanswered"] && isStill();
  };

  // Without a graphics card, spinners and fades take a fifth of the browser's time.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`*, ::before, ::after {
    animation-duration: 0s !important; transition-duration: 0s !important; }`);
  document.adoptedStyleSheets.push(sheet);
})();
