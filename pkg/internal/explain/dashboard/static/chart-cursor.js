// Which step of the chart the reader has chosen, with the keyboard, the mouse or a finger.

// cursor is a lane's name and the index of a step in it.
let cursor;

// chosenStep is undefined for every lane but one.
export function chosenStep(lane, stepCount) {
  if (cursor?.lane !== lane) return undefined;
  return Math.min(cursor.step, stepCount - 1);
}

// stepAfter is where a key leads, or undefined for one that the chart does not use.
function stepAfter(key, plot) {
  const present = Number(plot.ariaValueNow);
  const last = Number(plot.ariaValueMax);
  switch (key) {
    case 'ArrowLeft':
      return Math.max(0, present - 1);
    case 'ArrowRight':
      return Math.min(last, present + 1);
    case 'Home':
      return 0;
    case 'End':
      return last;
    default:
      return undefined;
  }
}

export function listenToChart(redraw) {
  const choose = (plot, step) => {
    cursor = { lane: plot.dataset.lane, step };
    redraw();
  };

  addEventListener('focusin', ({ target }) => {
    if (target.matches?.('.plot')) choose(target, Number(target.ariaValueNow));
  });
  addEventListener('pointerover', ({ target }) => {
    if (target.matches?.('.plot rect')) choose(target.closest('.plot'), Number(target.dataset.step));
  });
  addEventListener('keydown', (event) => {
    if (!event.target.matches?.('.plot') || event.altKey || event.metaKey) return;
    const step = stepAfter(event.key, event.target);
    if (step === undefined) return;
    event.preventDefault();
    choose(event.target, step);
  });
  addEventListener('hashchange', () => {
    cursor = undefined;
  });
}
