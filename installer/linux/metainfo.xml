<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>dev.matchbench.Matchbench</id>
  <name>Matchbench</name>
  <summary>Find out why a subscription does or does not fire</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Write a rule, paste what your terminal printed, and see as you type which messages match, why the others do
      not, and which edit would change that. Then export the rule file that your engine loads.
    </p>
    <p>
      It speaks Zenoh key expressions, MQTT and NATS filters, TopicMatcher and Droonga patterns, Normalizer filters
      and Redis Lua queries.
    </p>
  </description>
  <launchable type="desktop-id">matchbench.desktop</launchable>
  <provides>
    <binary>matchbench</binary>
    <binary>matchbench-cli</binary>
    <mediatype>application/x-matchbench</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.1.0" date="2027-01-02"/>
  </releases>
</component>
