# The agent of the command sequences. A card's title says how its engineer behaves, and any second attempt is good work.
read -r request
file=src/$FORGE_CARD.txt
has() { case $request in *"$1"*) ;; *) return 1 ;; esac; }

engineer() {
  status=done
  [ -f "$file" ] || echo "$FORGE_CARD" >> "$TEST_FOLDER/fresh-starts"
  echo "made by process $$" > "$file"
  if has '"title":"shares"'; then
    echo "$FORGE_CARD" >> src/shared.txt
    sed -i '/^[<=>]/d' src/shared.txt
  fi
  if has '"attempt":1,'; then
    has '"title":"parks"' && status=blocked
    has '"title":"breaks"' && has '"round":1,' && echo bad >> "$file"
    has '"title":"keeps breaking"' && echo bad >> "$file"
  fi
  output='{"status":"'$status'","summary":"","question":null,"station":null}'
}

case $FORGE_ROLE in
  engineer) engineer ;;
  reviewer)
    evidence='{"kind":"file","ref":"'$file':1","quote":"made"}'
    output='{"verdict":"approve","findings":[],"criteria":[{"id":"AC1","met":true,"evidence":['$evidence']}]}'
    ;;
  manager)
    id=${request#*'"decision_id":"'}
    has '"verdict":"pass"' && decision=pass || decision=correct
    output='{"decision_id":"'${id%%'"'*}'","decision":"'$decision'","reason":"So it is.","station":null,"options":[],"lesson":null,"rule_suggestion":null}'
    ;;
esac
echo '{"cost_usd":0,"output":'"$output"'}'
