# Draws the file "results", with the lines of calls.lua, as SVG on standard output. It has no
# background, and its colours show on white and on black.
set encoding utf8
set terminal svg size 720,340 font "sans-serif,13"
ink = "#7d8590"
set border 3 linecolor rgb ink
set tics nomirror out textcolor rgb ink
set key top left reverse Left samplen 2 textcolor rgb ink
set logscale x 2
set xtics 4, 4
set xrange [3.5:1200]
set xlabel "ranks" textcolor rgb ink
set ylabel "simulated µs" textcolor rgb ink
set style data linespoints
set linetype 1 linewidth 2 pointsize 0.6 pointtype 1 linecolor rgb ink
set linetype 2 linewidth 2 pointsize 0.6 pointtype 7 linecolor rgb "#2f81f7"
set linetype 3 linewidth 2 pointsize 0.6 pointtype 5 linecolor rgb "#d9730d"
set linetype 4 linewidth 2 pointsize 0.6 pointtype 9 linecolor rgb "#2da44e"
set linetype 5 linewidth 2 pointsize 0.6 pointtype 13 linecolor rgb "#bf5fd1"

lines_of(name) = sprintf("< grep '^%s ' results", name)

set multiplot layout 1,2
set yrange [0:60]
plot lines_of("scan_lua") using 2:3 linetype 3 title "scan, Lua operator", \
  lines_of("allreduce_lua") using 2:3 linetype 4 title "allreduce, Lua operator", \
  lines_of("allreduce") using 2:3 linetype 2 title "allreduce, barrier", \
  lines_of("MPI_Allreduce") using 2:3 linetype 1 dashtype 2 title "MPI\\_Allreduce"
set logscale y 10
set yrange [1:10000]
plot lines_of("sort") using 2:3 linetype 5 title "sort", \
  lines_of("try") using 2:3 linetype 3 title "try", \
  lines_of("exchange") using 2:3 linetype 4 title "exchange", \
  lines_of("allgather") using 2:3 linetype 2 title "allgather"
unset multiplot
