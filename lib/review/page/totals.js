// Two tables of counts with a column per hour: one with a row per class, one with a row per day.

const MAX_TABLE_ROWS = 400;

// Without clock times, hours run from each recording's start, and the last takes all the rest.
const hourOf = event => view.byClock ? (Math.floor(event.clock / HOUR) % 24 + 24) % 24
                                     : Math.min(Math.floor(event.onset / HOUR), 23);

function countHours(chosen, keyOf) {
  const rows = new Map();
  for (const event of chosen) {
    const key = keyOf(event);
    if (!rows.has(key)) rows.set(key, new Array(24).fill(0));
    rows.get(key)[hourOf(event)]++;
  }
  return rows;
}

function countCell(count, most, colour) {
  const text = count >= 1000 ? `${Math.round(count / 1000)}k` : `${count || ''}`;
  const cell = element('td', text.length > 2 ? 'tight' : '', text);
  const opacity = count ? 35 + Math.round(150 * count / most) : 12;
  cell.style.background = colour + opacity.toString(16).padStart(2, '0');
  cell.title = counted(count, 'event');
  return cell;
}

// Each of `rows` is {name, counts, colour, most, isChosen, choose(hour or -1)}.
function fillTable(table, rows, hours) {
  const headings = Array.from({length: hours}, (_, hour) => element('th', '', hour));
  if (!view.byClock && hours === 24) headings[23].append('+');
  const head = element('tr', '', element('th'), ...headings, element('th', '', 'All'));
  const body = rows.slice(0, MAX_TABLE_ROWS).map(({name, counts, colour, most, isChosen, choose}) => {
    const row = element('tr', isChosen ? 'chosen' : '', element('th', '', name),
                        ...counts.slice(0, hours).map(count => countCell(count, most, colour)),
                        element('td', '', formatCount(counts.reduce((a, b) => a + b))));
    row.firstChild.title = name;
    row.onclick = ({target}) => choose(target.cellIndex <= hours ? target.cellIndex - 1 : -1);
    return row;
  });
  table.replaceChildren(element('thead', '', head), element('tbody', '', ...body));
  if (rows.length > MAX_TABLE_ROWS)
    table.createCaption().append(`The first ${MAX_TABLE_ROWS} rows. Save the totals for all.`);
}

function drawHours(shown, commonest, changeView) {
  const counts = countHours(shown, event => event.label);
  const rows = commonest.map(({label}) => ({
    name: className(label), counts: counts.get(label), colour: classColour(label),
    most: Math.max(...counts.get(label)), isChosen: label === view.label,
    choose: () => changeView({label: label === view.label ? -1 : label}),
  }));
  const used = rows.reduce((last, row) => Math.max(last, row.counts.findLastIndex(Boolean)), 0) + 1;
  byId('hours-title').textContent =
    view.byClock ? 'Events by class and hour of the day' : 'Events by class and hour of the recording';
  fillTable(byId('hours'), rows, view.byClock ? 24 : used);
}

// `placed` are the events of all days, so that any day can be chosen next.
function drawDays(placed, changeView) {
  byId('days-section').hidden = !view.byClock;
  if (!view.byClock) return;
  const chosen = placed.filter(event => view.label < 0 || event.label === view.label);
  const days = [...countHours(chosen, event => Math.floor(event.clock / DAY) * DAY)];
  const most = days.reduce((high, [, counts]) => Math.max(high, ...counts), 0);
  const rows = days.sort(([a], [b]) => a - b).map(([day, counts]) => ({
    name: isoTime(day).slice(0, 10), counts, most, colour: classColour(Math.max(view.label, 0)),
    isChosen: view.range && view.range[0] < day + DAY && view.range[1] > day,
    choose: hour => changeView(
      {range: hour < 0 ? [day, day + DAY] : [day + hour * HOUR, day + (hour + 1) * HOUR]}),
  }));
  byId('days-title').textContent =
    `${view.label < 0 ? 'All events' : className(view.label)} by day and hour`;
  fillTable(byId('days'), rows, 24);
}
