<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 4,096 hosts under three levels of switches, 16 ports down and 16 up, with links of 100 Gbit/s. -->
<platform version="4.1">
  <config>
    <!-- Only messages take time, so no figure depends on the machine that runs the simulation. -->
    <prop id="smpi/simulate-computation" value="no"/>
    <prop id="smpi/host-speed" value="1Gf"/>
    <prop id="smpi/wtime" value="0"/>
    <prop id="smpi/test" value="0"/> <!-- see polling.c -->
    <!-- Each message costs its sender and its receiver 0.2 microseconds. -->
    <prop id="smpi/os" value="0:2e-7:0"/>
    <prop id="smpi/ois" value="0:2e-7:0"/>
    <prop id="smpi/or" value="0:2e-7:0"/>
    <!-- Messages under 64 KiB leave before their receive is posted. -->
    <prop id="smpi/async-small-thresh" value="65536"/>
    <!-- Links are as stated below, without SimGrid's corrections for TCP over Ethernet. -->
    <prop id="smpi/lat-factor" value="0:1"/>
    <prop id="smpi/bw-factor" value="0:1"/>
    <prop id="network/crosstraffic" value="0"/>
    <prop id="smpi/allreduce" value="rdb"/>
    <prop id="smpi/barrier" value="ompi_recursivedoubling"/>
    <prop id="smpi/bcast" value="binomial_tree"/>
    <prop id="contexts/stack-size" value="512"/>
  </config>
  <cluster id="cluster" prefix="host" suffix="" radical="0-4095" speed="1Gf"
           bw="12.5GBps" lat="0.3us" topology="FAT_TREE" topo_parameters="3;16,16,16;1,16,16;1,1,1"/>
</platform>
