// Moving things about. With reduced motion they appear in place, and the pauses between moves remain.

const reduced = matchMedia("(prefers-reduced-motion: reduce)");
const EASE = "cubic-bezier(0.2, 0.7, 0.2, 1)";

export const PACES = { leisurely: 1.6, normal: 1, brisk: 0.4 }; // factors on the pauses between moves

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The transform that would put `node` where the rectangle is, and at most `largest` times its size. */
function placedAt(node, there, largest) {
  const here = node.getBoundingClientRect();
  const x = there.left + there.width / 2 - here.left - here.width / 2;
  const y = there.top + there.height / 2 - here.top - here.height / 2;
  return { translate: `${x}px ${y}px`, scale: Math.min(there.width / here.width || 1, largest) };
}

/** Bring a node that is already in its place from the rectangle `origin`. */
export function flyIn(node, origin, { delay = 0, duration = 380, largest = 1.6 } = {}) {
  if (reduced.matches || !node || !origin) return;
  const start = placedAt(node, origin, largest);
  const frames = [
    { ...start, opacity: 0, offset: 0 },
    { opacity: 1, offset: 0.02 },
  ];
  node.animate(frames, { delay, duration, easing: EASE, fill: "backwards" });
}

/** Send a node that belongs nowhere from one rectangle to another, where it fades. */
export function flyAcross(node, origin, target, { delay = 0, duration = 420 } = {}) {
  if (reduced.matches) return;
  node.classList.add("in-flight");
  document.body.append(node);
  const [start, end] = [placedAt(node, origin, 3), placedAt(node, target, 1.2)];
  const frames = [
    { ...start, opacity: 0 },
    { opacity: 1, offset: 0.05 },
    { opacity: 1, offset: 0.9 },
    { ...end, opacity: 0 },
  ];
  node.animate(frames, { delay, duration, easing: "ease-in-out", fill: "both" }).onfinish = () => node.remove();
}

export function pop(node) {
  if (!reduced.matches) node.animate([{ scale: 1.35, offset: 0 }], { duration: 260, easing: EASE });
}

export function shake(node) {
  const frames = [0, -7, 7, -4, 0].map((x) => ({ translate: `${x}px 0` }));
  if (!reduced.matches) node.animate(frames, { duration: 280 });
}
