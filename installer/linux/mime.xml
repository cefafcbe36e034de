<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-matchbench">
    <comment>Matchbench workspace</comment>
    <sub-class-of type="application/json"/>
    <icon name="matchbench"/>
    <glob pattern="*.matchbench"/>
  </mime-type>
</mime-info>
