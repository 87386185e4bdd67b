# Lays out score-table's TSV for the manual, as "mean", "mean (deviation)" or "mean +-margin".
# Variables: titles, joined by commas; decimals; means_only.
BEGIN {
    FS = "\t"
    figures = split(titles, title, ",")
    for (f = 1; f <= figures; f++) put(0, f, title[f])
    if (decimals == "") decimals = 3
}

function put(row, column, text) {
    cell[row, column] = text
    if (length(text) > width[column]) width[column] = length(text)
}

function number(value, sign) {
    return sprintf("%" sign "." decimals "f", value)
}

$2 == "runs" { next }
{
    put(++rows, 0, $1)
    fields = (NF - 2) / figures
    for (f = 1; f <= figures; f++) {
        at = 3 + (f - 1) * fields
        if (fields == 3)
            put(rows, f, number($at, "+") " +-" number($(at + 2) - $at))
        else if (fields == 2 && !means_only && $(at + 1) != "n/a")
            put(rows, f, number($at) " (" number($(at + 1)) ")")
        else
            put(rows, f, number($at))
    }
}

END {
    for (row = 0; row <= rows; row++) {
        line = sprintf("%-" width[0] "s", cell[row, 0])
        for (f = 1; f <= figures; f++) line = line sprintf("  %" width[f] "s", cell[row, f])
        print line
    }
}
